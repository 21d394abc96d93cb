package anki

import (
	"cmp"
	"encoding/json"
	"fmt"

	"mastery/data/internal/parse"
	"mastery/data/internal/table"
	"mastery/data/schema"
)

// config has the settings of a collection that decide its days. Offsets are in minutes west of UTC.
type config struct {
	Rollover       int  `json:"rollover"`
	LocalOffset    *int `json:"localOffset"`
	CreationOffset *int `json:"creationOffset"`
	Scheduler      int  `json:"schedVer"`
}

// collectionDays returns the days of a collection's learner.
func collectionDays(file *table.File) (schema.Days, error) {
	c, err := readConfig(file)
	if err != nil {
		return schema.Days{}, err
	}
	west := cmp.Or(c.LocalOffset, c.CreationOffset, new(0))
	days := schema.Days{Start: 3600 * min(max(c.Rollover, 0), 23), Offset: -60 * *west}
	if c.Scheduler > 1 || !file.HasColumn("col", "crt") {
		return days, nil
	}
	// The first scheduler counts whole days from the collection's creation.
	err = eachRecord(file, "col", []string{"crt"}, func(cells [][]byte) error {
		const day = 24 * 3600
		if created, _ := parse.Whole(cells[0]); created > day {
			days.Start = int((created + int64(days.Offset)) % day)
		}
		return nil
	})
	return days, err
}

// readConfig reads the table config, or the JSON that the older schema has in the table col.
func readConfig(file *table.File) (c config, err error) {
	c.Rollover = 4
	decode := func(text []byte, into any) error {
		if err := json.Unmarshal(text, into); err != nil && len(text) > 0 {
			return fmt.Errorf("the collection's settings are damaged (%w); use Check Database in Anki", err)
		}
		return nil
	}
	if file.HasTable("config") {
		fields := map[string]any{
			"rollover": &c.Rollover, "localOffset": &c.LocalOffset, "creationOffset": &c.CreationOffset,
			"schedVer": &c.Scheduler,
		}
		err = eachRecord(file, "config", []string{"key", "val"}, func(cells [][]byte) error {
			if field := fields[string(cells[0])]; field != nil {
				return decode(cells[1], field)
			}
			return nil
		})
	} else if file.HasColumn("col", "conf") {
		err = eachRecord(file, "col", []string{"conf"}, func(cells [][]byte) error { return decode(cells[0], &c) })
	}
	return c, err
}
