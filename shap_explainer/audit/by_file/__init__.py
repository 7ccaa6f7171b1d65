"""The checks that need only one bag file. They run in any process."""
