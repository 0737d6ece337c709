"""What may happen next in a conversation. A rule edits a `Change`. It calls no service and stores nothing."""
