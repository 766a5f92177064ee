//! What a month of tokens costs a team, wherever it runs them.
