"""What all views share: words, colours, traces and pages."""
