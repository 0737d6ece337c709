"""What the parts of Segue agree on: data, interfaces and errors. It imports no other part."""
