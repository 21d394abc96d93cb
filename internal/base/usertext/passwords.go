package usertext

import (
	"regexp"
	"strings"
)

// These match a password as a parameter and after a user's name, even one whose odd characters were left unescaped.
var (
	passwordParameter = regexp.MustCompile(`(?i)([?& ](?:ssl)?password=)(?:'[^']*'|[^\s&"]*)`)
	passwordAfterUser = regexp.MustCompile(`(://[^\s:/]*):(?:[^@/\n]*@\S*@|\S*@|[^@/\n]*@)`)
)

// HidePasswords returns a message without the passwords of the URLs in it.
func HidePasswords(message string) string {
	return passwordAfterUser.ReplaceAllString(passwordParameter.ReplaceAllString(message, "$1***"), "$1@")
}

// IsURL reports whether the path of a log names a server, and no file.
func IsURL(path string) bool { return strings.Index(path, "://") > 1 } // one letter is a drive

// PublicPath returns the path of a log as it may be shown and stored. A URL loses its password and its parameters.
func PublicPath(path string) string {
	if IsURL(path) {
		path, _, _ = strings.Cut(HidePasswords(path), "?")
	}
	return path
}

// PublicPaths is PublicPath of each.
func PublicPaths(paths []string) []string {
	public := make([]string, len(paths))
	for i, path := range paths {
		public[i] = PublicPath(path)
	}
	return public
}
