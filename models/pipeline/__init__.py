"""Making commentary: observe, plan, write, verify, choose."""
