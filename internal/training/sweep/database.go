package sweep

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"slices"
	"strings"

	"mastery/data"
	"mastery/internal/training"
)

// findDatabase returns the URL of a log without its password, and a hash of its rows. The runs get the password from
// PGPASSWORD, which they inherit, so that no script and no list of processes has it.
func findDatabase(address string, reading data.Options) (public, hash string, err error) {
	reading.OutcomeOptional = true // it may be the test's questions
	log, err := data.Read(address, reading)
	if err != nil {
		return "", "", err
	}
	public, password, err := cutPassword(address)
	if err != nil || password == "" {
		return public, training.Fingerprint(log), err
	}
	if cmp.Or(os.Getenv("PGPASSWORD"), password) != password {
		return "", "", errors.New("the runs of a sweep share PGPASSWORD, which already has another password; " +
			"unset it, or put the passwords in ~/.pgpass")
	}
	return public, training.Fingerprint(log), os.Setenv("PGPASSWORD", password)
}

// cutPassword takes the password out of a URL that has been connected to.
func cutPassword(address string) (public, password string, err error) {
	public, query, _ := strings.Cut(address, "?")
	scheme, rest, _ := strings.Cut(public, "://")
	if account, host, ok := strings.Cut(rest, "@"); ok {
		account, password, _ = strings.Cut(account, ":")
		public = scheme + "://" + account + "@" + host
	}
	parameters := slices.DeleteFunc(strings.Split(query, "&"), func(parameter string) bool {
		value, isPassword := strings.CutPrefix(parameter, "password=")
		if isPassword {
			password = value
		}
		return isPassword
	})
	password, err = url.PathUnescape(password)
	if err != nil || strings.Contains(query, "sslpassword=") {
		return "", "", errors.New("a sweep cannot hand on this password; set PGPASSWORD or PGSSLPASSWORD instead")
	}
	return strings.TrimSuffix(public+"?"+strings.Join(parameters, "&"), "?"), password, nil
}
