"""Turn labelled issues into verified draft pull requests, across a fleet of repositories."""
