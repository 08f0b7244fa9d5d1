"""Several live agents in one trial, played as a run of one round on the platform's engine."""
