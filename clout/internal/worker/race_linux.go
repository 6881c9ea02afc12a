//go:build race

package worker

// raceDetector maps far more memory than Go accounts for, so no bound on that can hold.
const raceDetector = true
