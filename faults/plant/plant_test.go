package plant_test

import (
	"testing"

	"github.com/assent-mail/assent/faults/plant"
)

func TestEveryBugStillFitsTheSource(t *testing.T) {
	for _, bug := range plant.Bugs {
		if _, err := bug.Overlay(t.Context(), t.TempDir()); err != nil {
			t.Error(err)
		}
	}
}

func TestBugThatNoLongerFitsIsRefused(t *testing.T) {
	for _, old := range []string{"this is nowhere", "e"} {
		if _, err := (plant.Bug{File: "go.mod", Old: old}).Overlay(t.Context(), t.TempDir()); err == nil {
			t.Errorf("replacing %q gave no error", old)
		}
	}
}
