package schema

// QMatrix gives items their skills: row i of Skills belongs to the item with code i.
type QMatrix struct {
	// Source names the file, for messages.
	Source string
	Items  Vocabulary
	Skills SetColumn
	// Positional is set if Items only counts the rows. Training then matches them to ids that start
	// at 0 or at 1, or to the columns of a wide table.
	Positional bool
	// Changes counts the rows of the file that were no items.
	Changes []Change
}
