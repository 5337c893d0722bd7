"""What /undo and /redo share."""
