"""A campaign's figures and the sentences that state them, for its pages and its report alike."""
