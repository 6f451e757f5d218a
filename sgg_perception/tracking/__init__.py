"""What holds from frame to frame: identities, places and relations."""
