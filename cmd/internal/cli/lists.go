package cli

import (
	"fmt"

	"github.com/spf13/pflag"
)

// listsFlag is how the Python package names the flags that it repeats for a list. Were one of them to take a single
// value, the last would win in silence.
const listsFlag = "given-as-list"

// RegisterLists adds the hidden flag that CheckLists reads.
func RegisterLists(flags *pflag.FlagSet) {
	flags.StringArray(listsFlag, nil, "`name` of a flag that must take several values")
	flags.Lookup(listsFlag).Hidden = true
}

// CheckLists refuses a list that was given for a flag of one value.
func CheckLists(flags *pflag.FlagSet) error {
	names, _ := flags.GetStringArray(listsFlag)
	for _, name := range names {
		flag := flags.Lookup(name)
		if flag == nil {
			continue
		}
		if _, isList := flag.Value.(pflag.SliceValue); !isList && flag.Value.Type() != "files" {
			return fmt.Errorf("--%s takes one value, and is given a list; give one", name)
		}
	}
	return nil
}
