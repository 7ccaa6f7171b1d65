"""The only code that imports rclpy. It converts messages and wires `robot` to them."""
