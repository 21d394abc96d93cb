package schema

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"
)

func TestDaysFollowTheWallClockOfTheirZone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"America/Los_Angeles", "Australia/Lord_Howe", "Asia/Kolkata", "Pacific/Apia", "UTC"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		days := DaysIn(zone, 4*3600)
		for range 20_000 {
			moment := random.Int64N(4e9)
			wall := time.Unix(moment, 0).In(zone)
			want := time.Date(wall.Year(), wall.Month(), wall.Day(), 0, 0, 0, 0, time.UTC).Unix() / secondsADay
			if wall.Hour() < 4 {
				want--
			}
			local := days.Local(float64(moment))
			if got := int64(math.Floor(local / secondsADay)); got != want {
				t.Fatalf("%v is on day %d, want %d", wall, got, want)
			}
			if back := days.Moment(local); days.Local(back) != local {
				t.Fatalf("%v comes back as %v", wall, time.Unix(int64(back), 0).In(zone))
			}
		}
	}
}
