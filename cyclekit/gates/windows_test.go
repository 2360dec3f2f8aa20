package gates_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"github.com/cyclekit/kit/cyclekit/gates"
)

func windows(t testing.TB, specs ...gates.Window) *gates.Windows {
	t.Helper()
	w, err := gates.ParseWindows(specs...)
	must(t, err)
	return w
}

func TestWindowStates(t *testing.T) {
	const layout = "Mon 2006-01-02 15:04"
	berlin := func(days, start, end string) gates.Window {
		return gates.Window{Days: strings.Fields(days), Start: start, End: end, TimeZone: "Europe/Berlin"}
	}
	type specs = []gates.Window
	weekend := specs{berlin("Sat sunday", "22:00", "4:00")}
	// Times are in UTC. In 2026 Berlin's clocks change on 29 March and 25 October.
	for name, tc := range map[string]struct {
		specs             specs
		at, closes, opens string
		open              bool
	}{
		"None":            {at: "Sat 2026-01-03 00:00", open: true},
		"Always":          {specs: specs{berlin("", "06:00", "06:00")}, at: "Sat 2026-03-28 00:00", open: true},
		"Before":          {specs: weekend, at: "Sat 2026-01-03 02:00", opens: "Sat 2026-01-03 21:00"},
		"AtTheStart":      {specs: weekend, at: "Sat 2026-01-03 21:00", open: true, closes: "Sun 2026-01-04 03:00", opens: "Sun 2026-01-04 21:00"},
		"IntoMonday":      {specs: weekend, at: "Mon 2026-01-05 02:59", open: true, closes: "Mon 2026-01-05 03:00", opens: "Sat 2026-01-10 21:00"},
		"AtTheEnd":        {specs: weekend, at: "Mon 2026-01-05 03:00", opens: "Sat 2026-01-10 21:00"},
		"ShortNight":      {specs: weekend, at: "Sat 2026-03-28 21:00", open: true, closes: "Sun 2026-03-29 02:00", opens: "Sun 2026-03-29 20:00"},
		"LongNight":       {specs: weekend, at: "Sat 2026-10-24 20:00", open: true, closes: "Sun 2026-10-25 03:00", opens: "Sun 2026-10-25 21:00"},
		"StartIsSkipped":  {specs: specs{berlin("Sun", "02:30", "04:00")}, at: "Sun 2026-03-29 00:00", opens: "Sun 2026-03-29 01:00"},
		"AllIsSkipped":    {specs: specs{berlin("Sun", "02:00", "03:00")}, at: "Sun 2026-03-22 02:00", opens: "Sun 2026-04-05 00:00"},
		"HourIsRepeated":  {specs: specs{berlin("Sun", "02:00", "02:30")}, at: "Sun 2026-10-25 00:00", open: true, closes: "Sun 2026-10-25 00:30", opens: "Sun 2026-10-25 01:00"},
		"EndOfALeapYear":  {specs: weekend, at: "Mon 2040-12-31 12:00", opens: "Sat 2041-01-05 21:00"},
		"WholeDaysInUTC":  {specs: specs{{Days: []string{"SAT", "Sun"}, Start: "00:00", End: "24:00"}}, at: "Sat 2026-01-03 12:00", open: true, closes: "Mon 2026-01-05 00:00", opens: "Sat 2026-01-10 00:00"},
		"TouchingWindows": {specs: specs{berlin("", "01:00", "02:00"), {Start: "01:00", End: "05:00"}}, at: "Sat 2026-01-03 00:30", open: true, closes: "Sat 2026-01-03 05:00", opens: "Sun 2026-01-04 00:00"},
	} {
		at, err := time.Parse(layout, tc.at)
		must(t, err)
		format := func(t time.Time) string {
			if t.IsZero() {
				return ""
			}
			return t.Format(layout)
		}
		if got := windows(t, tc.specs...).At(at); got.Open != tc.open || format(got.Closes) != tc.closes || format(got.Opens) != tc.opens {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestParseWindowsNamesTheFault(t *testing.T) {
	for want, spec := range map[string]gates.Window{
		`day "Tues"`:          {Days: []string{"Tues"}, Start: "1:00", End: "2:00"},
		`start ""`:            {End: "2:00"},
		`start "24:00"`:       {Start: "24:00", End: "2:00"},
		`start "+1:00"`:       {Start: "+1:00", End: "2:00"},
		`end "24:01"`:         {Start: "1:00", End: "24:01"},
		`end "2:60"`:          {Start: "1:00", End: "2:60"},
		`end "2pm"`:           {Start: "1:00", End: "2pm"},
		`time zone "Mars/Up"`: {Start: "1:00", End: "2:00", TimeZone: "Mars/Up"},
		`time zone "Local"`:   {Start: "1:00", End: "2:00", TimeZone: "Local"},
	} {
		_, err := gates.ParseWindows(gates.Window{Start: "1:00", End: "2:00"}, spec)
		wantError(t, err, "windows[1]: "+want)
	}
}

// The reference walks the wall clock in quarter hours, near changes of the clocks.
func TestWindowsAgreeWithAClockOnTheWall(t *testing.T) {
	const quarter, perDay, perWeek = 15 * time.Minute, 96, 7 * 96
	zones := []string{"UTC", "Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "Asia/Kathmandu"}
	rapid.Check(t, func(t *rapid.T) {
		var specs []gates.Window
		var zone *time.Location
		open := map[*time.Location]*[perWeek]bool{}
		for range rapid.IntRange(1, 3).Draw(t, "windows") {
			start, end := rapid.IntRange(0, perDay-1).Draw(t, "start"), rapid.IntRange(0, perDay).Draw(t, "end")
			clock := func(q int) string { return fmt.Sprintf("%d:%02d", q/4, q%4*15) }
			spec := gates.Window{Start: clock(start), End: clock(end), TimeZone: rapid.SampledFrom(zones).Draw(t, "zone")}
			if zone, _ = time.LoadLocation(spec.TimeZone); open[zone] == nil {
				open[zone] = &[perWeek]bool{}
			}
			if end <= start {
				end += perDay
			}
			for _, weekday := range rapid.SliceOfN(rapid.IntRange(0, 6), 1, 7).Draw(t, "days") {
				spec.Days = append(spec.Days, time.Weekday(weekday).String())
				for q := start; q < end; q++ {
					open[zone][(weekday*perDay+q)%perWeek] = true
				}
			}
			specs = append(specs, spec)
		}
		isOpen := func(at time.Time) bool {
			for zone, week := range open {
				if local := at.In(zone); week[int(local.Weekday())*perDay+local.Hour()*4+local.Minute()/15] {
					return true
				}
			}
			return false
		}
		next := func(from time.Time, want bool) time.Time {
			for q := 1; q <= 3*perWeek; q++ {
				if at := from.Add(time.Duration(q) * quarter); isOpen(at) == want {
					return at
				}
			}
			return time.Time{}
		}

		at := time.Date(2026, time.Month(rapid.IntRange(1, 12).Draw(t, "month")), 1, 0, 0, 0, 0, time.UTC)
		if _, shift := at.In(zone).ZoneBounds(); !shift.IsZero() && shift.Year() < 2030 {
			at = shift.UTC()
		}
		at = at.Add(time.Duration(rapid.IntRange(-2*perDay, perDay).Draw(t, "offset")) * quarter)
		want := gates.WindowState{Opens: next(at, true)}
		if isOpen(at) {
			if want = (gates.WindowState{Open: true, Closes: next(at, false)}); !want.Closes.IsZero() {
				want.Opens = next(want.Closes, true)
			}
		}
		w, err := gates.ParseWindows(specs...)
		if err != nil {
			t.Fatal(err)
		}
		if got := w.At(at); got.Open != want.Open || !got.Closes.Equal(want.Closes) || !got.Opens.Equal(want.Opens) {
			t.Fatalf("at %v got %+v, want %+v", at, got, want)
		}
	})
}

func FuzzParseWindows(f *testing.F) {
	f.Add("Sat,sunday", "22:00", "4:00", "Europe/Berlin", int64(1774746000))
	f.Add("", "00:00", "24:00", "", int64(0))
	f.Add("Fri", "23:59", "0:00", "Pacific/Apia", int64(1325200000)) // that Friday never came
	f.Add("Caturday", "-1:5", "1:00:00", "Nowhere", int64(-1))
	clock := regexp.MustCompile(`^([01]?[0-9]|2[0-3]):[0-5][0-9]$`)
	weekday := regexp.MustCompile(`^(?i)(mon(day)?|tue(sday)?|wed(nesday)?|thu(rsday)?|fri(day)?|sat(urday)?|sun(day)?)$`)
	f.Fuzz(func(t *testing.T, days, start, end, zone string, seconds int64) {
		spec := gates.Window{Days: strings.FieldsFunc(days, func(r rune) bool { return r == ',' }), Start: start, End: end, TimeZone: zone}
		_, zoneErr := time.LoadLocation(zone)
		valid := clock.MatchString(start) && (clock.MatchString(end) || end == "24:00") && zoneErr == nil && zone != "Local" &&
			!slices.ContainsFunc(spec.Days, func(day string) bool { return !weekday.MatchString(day) })
		w, err := gates.ParseWindows(spec)
		if valid != (err == nil) {
			t.Fatalf("%+v gave %v", spec, err)
		}
		if !valid {
			return
		}
		at := time.Unix(seconds%(1<<33), 0)
		state := w.At(at)
		for open, edge := range map[bool]time.Time{true: state.Opens, false: state.Closes} {
			if !edge.IsZero() && (!edge.After(at) || w.At(edge).Open != open || w.At(edge.Add(-1)).Open == open) {
				t.Errorf("%+v at %v: %v is no edge", spec, at, edge)
			}
		}
	})
}

func BenchmarkWindowsAt(b *testing.B) {
	w := windows(b, gates.Window{Days: []string{"Sat", "Sun"}, Start: "22:00", End: "04:00", TimeZone: "Europe/Berlin"})
	wednesday := time.Date(2026, 1, 7, 12, 0, 0, 0, time.UTC)
	b.ReportAllocs()
	for b.Loop() {
		w.At(wednesday)
	}
}
