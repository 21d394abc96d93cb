package cli

import "github.com/spf13/pflag"

// RegisterRawIDs adds the flag of every command that writes CSV.
func RegisterRawIDs(flags *pflag.FlagSet, rawIDs *bool) {
	flags.BoolVar(rawIDs, "raw-ids", false, "write ids such as =1+1 in CSV as they are, with no ' to make them text")
}
