"""The stored formats. Each `vN` folder stands alone, and is never edited once it is released."""
