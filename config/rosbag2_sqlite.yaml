# For `ros2 bag record -s sqlite3 --storage-config-file`: sync every write to the disk.
write:
  pragmas: ["journal_mode = WAL", "synchronous = FULL"]
