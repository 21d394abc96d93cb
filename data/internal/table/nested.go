package table

import (
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// columnPaths returns the fields that lead to each column below a node, without the groups that only make a list.
func columnPaths(node parquet.Node) (paths [][]string) {
	if node.Leaf() {
		return [][]string{nil}
	}
	fields := node.Fields()
	if len(fields) == 1 && fields[0].Repeated() && isListWrapper(fields[0].Name()) {
		if element := fields[0]; element.Leaf() || len(element.Fields()) > 1 {
			return columnPaths(element)
		}
		return columnPaths(fields[0].Fields()[0])
	}
	for _, field := range fields {
		for _, path := range columnPaths(field) {
			paths = append(paths, append([]string{field.Name()}, path...))
		}
	}
	return paths
}

// isListWrapper knows the names that Arrow, Spark, Hive and Avro give the repeated group of a list or a map.
func isListWrapper(name string) bool {
	return slices.Contains([]string{"list", "bag", "array", "key_value", "map"}, name)
}

// columnNames joins each path as in user.id. Where that is no known name, and one end of it is and belongs to no other
// column, that end is the name: answer.correct is correct, and skills.code is skills.
func columnNames(paths [][]string, known func(string) bool) (names [][]byte) {
	uses := map[string]int{}
	for _, path := range paths {
		for _, field := range path {
			uses[field]++
		}
	}
	for _, path := range paths {
		name := strings.Join(path, ".")
		for _, end := range []string{path[len(path)-1], path[0]} {
			if !known(name) && known(end) && uses[end] == 1 {
				name = end
			}
		}
		names = append(names, []byte(name))
	}
	return names
}
