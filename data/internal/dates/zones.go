package dates

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zones of their own

	"mastery/internal/base/usertext"
)

// zoneHours gives the hours east of UTC for the abbreviations that have one usual meaning.
// CST, IST, AST and GST are not among them.
var zoneHours = map[string]float64{
	"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2,
	"EET": 2, "EEST": 3, "MSK": 3, "WAT": 1, "CAT": 2, "SAST": 2, "EAT": 3, "PKT": 5, "ICT": 7, "WIB": 7, "WITA": 8,
	"WIT": 9, "HKT": 8, "SGT": 8, "MYT": 8, "PHT": 8, "JST": 9, "KST": 9, "AWST": 8, "ACST": 9.5, "ACDT": 10.5,
	"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "HST": -10, "AKST": -9, "AKDT": -8, "PST": -8, "PDT": -7, "MST": -7,
	"MDT": -6, "CDT": -5, "EST": -5, "EDT": -4, "ADT": -3, "NST": -3.5, "NDT": -2.5, "BRT": -3, "ART": -3,
}

var (
	writtenOffset = regexp.MustCompile(`^(?:UTC|GMT)?([-+])(0?\d|1[0-4])(?::?([0-5]\d)(?::00)?)?$`)
	abbreviation  = regexp.MustCompile(`^[A-Z]{2,5}$`)
)

// LoadZone returns the zone of an offset such as +05:30, a name such as Asia/Kolkata, or a known abbreviation.
func LoadZone(name string) (*time.Location, bool) {
	if parts := writtenOffset.FindStringSubmatch(name); parts != nil {
		hours, _ := strconv.Atoi(parts[2])
		minutes, _ := strconv.Atoi(parts[3])
		if parts[1] == "-" {
			hours, minutes = -hours, -minutes
		}
		return time.FixedZone("", 3600*hours+60*minutes), true
	}
	if hours, ok := zoneHours[strings.ToUpper(name)]; ok {
		return time.FixedZone(name, int(3600*hours)), true
	}
	zone, err := time.LoadLocation(name)
	return zone, err == nil && strings.Contains(name, "/")
}

// zoneBook finds the zones that cells name.
type zoneBook struct {
	// home is the zone of --time-zone, or nil.
	home   *time.Location
	byName map[string]*time.Location
}

// find returns the zone of an offset or a name. The wall-clock time tells what an abbreviation meant then.
func (z *zoneBook) find(name string, wall time.Time) (*time.Location, error) {
	zone := z.byName[name]
	if zone != nil {
		return zone, nil
	}
	zone, known := LoadZone(name)
	if z.home != nil && abbreviation.MatchString(name) {
		if atHome := z.atHome(name, wall, known); atHome != nil {
			zone, known = atHome, true
		}
	}
	switch {
	case !known && abbreviation.MatchString(name):
		return nil, fmt.Errorf("the zone %s is not known, or is the name of several; say where the times were taken, "+
			"as in --time-zone America/Chicago, Asia/Shanghai or +05:30", usertext.Quote(name))
	case !known:
		return nil, errNoLayout
	case z.byName == nil:
		z.byName = map[string]*time.Location{}
	}
	z.byName[name] = zone
	return zone, nil
}

// atHome returns what an abbreviation means in the home zone, or nil. A zone that has no
// abbreviations of its own stands for any that is not known.
func (z *zoneBook) atHome(name string, wall time.Time, known bool) *time.Location {
	for _, months := range []int{0, -3, 3, 6} {
		own, offset := wall.AddDate(0, months, 0).In(z.home).Zone()
		if own == name {
			return time.FixedZone(name, offset)
		} else if !known && !abbreviation.MatchString(own) {
			return z.home
		}
	}
	return nil
}
