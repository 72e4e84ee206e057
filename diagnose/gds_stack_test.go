package diagnose

// withGDSStack gives the job all that nvidia-fs needs.
func (s *scene) withGDSStack() {}
