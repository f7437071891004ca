"""The worker that runs Fandango, an optional extra: a grammar may hold code of the user's."""
