"""Learning the battery's wear from outcomes, and keeping it across restarts, packs and models."""
