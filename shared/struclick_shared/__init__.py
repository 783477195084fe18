"""What two or more of the services need."""
