package gates

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Window is a weekly stretch of local time, as a person writes it.
type Window struct {
	// Days are those on which it opens, such as "Sat", "saturday" or "Mon-Fri". The
	// default is every day.
	Days []string
	// Start is when it opens, such as "22:00" or "6:30".
	Start string
	// End is when it closes, up to "24:00". A time that is not after Start is on
	// the next day.
	End string
	// TimeZone is an IANA name such as "Europe/Berlin". The default is UTC. A
	// program whose image has no zone files must import time/tzdata.
	TimeZone string
}

const day = 24 * time.Hour

// window is a parsed Window. Its start and end are readings of the wall clock.
type window struct {
	days       [7]bool
	start, end time.Duration
	zone       *time.Location
}

func parseWindow(spec Window) (w window, err error) {
	for _, name := range spec.Days {
		from, to, isRange := strings.Cut(name, "-")
		if !isRange {
			to = from
		}
		first, firstOK := parseDay(from)
		last, lastOK := parseDay(to)
		if !firstOK || !lastOK {
			return w, fmt.Errorf("day %q is not a day of the week such as Sat or Saturday, or a range such as Mon-Fri", name)
		}
		for w.days[last] = true; first != last; first = (first + 1) % 7 {
			w.days[first] = true
		}
	}
	if len(spec.Days) == 0 {
		w.days = [7]bool{true, true, true, true, true, true, true}
	}
	if w.start, err = parseClock(spec.Start); err != nil || w.start == day {
		return w, fmt.Errorf("start %q is not a time from 00:00 to 23:59", spec.Start)
	}
	if w.end, err = parseClock(spec.End); err != nil {
		return w, fmt.Errorf("end %q is not a time from 00:00 to 24:00", spec.End)
	}
	// "Local" would mean something else on each machine.
	if w.zone, err = time.LoadLocation(spec.TimeZone); err != nil || spec.TimeZone == "Local" {
		return w, fmt.Errorf("time zone %q is not a known IANA name such as Europe/Berlin", spec.TimeZone)
	}
	return w, nil
}

func parseDay(name string) (time.Weekday, bool) {
	name = strings.TrimSpace(name)
	for weekday := time.Sunday; weekday <= time.Saturday; weekday++ {
		if full := weekday.String(); strings.EqualFold(name, full) || strings.EqualFold(name, full[:3]) {
			return weekday, true
		}
	}
	return 0, false
}

func parseClock(text string) (time.Duration, error) {
	h, m, _ := strings.Cut(text, ":")
	hours, errHours := strconv.ParseUint(h, 10, 8)
	minutes, errMinutes := strconv.ParseUint(m, 10, 8)
	clock := time.Duration(hours)*time.Hour + time.Duration(minutes)*time.Minute //nolint:gosec // both fit in 8 bits
	if errHours != nil || errMinutes != nil || len(h) > 2 || len(m) != 2 || minutes > 59 || clock > day {
		return 0, errors.New("not a time of day")
	}
	return clock, nil
}

func (w window) contains(t time.Time) bool {
	local := t.In(w.zone)
	clock, today := wallClock(local), local.Weekday()
	if w.start < w.end {
		return w.days[today] && w.start <= clock && clock < w.end
	}
	yesterday := (today + 6) % 7
	return w.days[today] && w.start <= clock || w.days[yesterday] && clock < w.end
}

// nextEdge returns the first moment after t at which contains could change: the
// clock reaches the start or the end, or is put forward or back.
func (w window) nextEdge(t time.Time) time.Time {
	local := t.In(w.zone)
	clock := wallClock(local)
	until := func(edge time.Duration) time.Duration {
		if edge <= clock {
			edge += day
		}
		return edge - clock
	}
	next := t.Add(min(until(w.start), until(w.end)))
	if _, shift := local.ZoneBounds(); shift.After(t) && shift.Before(next) {
		return shift.In(t.Location())
	}
	return next
}

func wallClock(t time.Time) time.Duration {
	h, m, s := t.Clock()
	return time.Duration(h)*time.Hour + time.Duration(m)*time.Minute + time.Duration(s)*time.Second + time.Duration(t.Nanosecond())
}
