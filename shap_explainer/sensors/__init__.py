"""What drivers' messages say, whether they arrive now or come from a bag."""
