"""An analyst's questions, derived from the schema and put to both logs. Start at `questions`."""
