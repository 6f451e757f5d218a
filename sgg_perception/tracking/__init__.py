"""What holds from frame to frame: identities, relations and taught objects."""
