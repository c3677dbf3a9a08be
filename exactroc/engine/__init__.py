"""What is the same in every data model. Start at `enumeration`, which defines all the rates."""
