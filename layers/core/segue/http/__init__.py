"""HTTP in both directions: the API that Segue serves, and its calls to the user's services."""
