"""The longer torch functions behind the stages. A stage imports one only when a search asks for it."""
