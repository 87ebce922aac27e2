"""What happens after publishing: reviews, commands and failed CI start further rounds."""
