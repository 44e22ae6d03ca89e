"""The Stripe 82 variables: the providers' files, the labelled sample, folds and candidates."""
