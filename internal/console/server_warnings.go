package console

// backupWarnings is empty while the backups keep to their schedule, or if there is none.
func (s *shell) backupWarnings() []statement {
	if s.Backups == nil {
		return nil
	}
	switch status := s.Backups.Status(); {
	case status.Problem != nil:
		return []statement{say(bad, "Backups are failing", sentence(status.Problem.Error()), s.lastBackup(), askServer)}
	case status.Overdue:
		return []statement{say(wary, "The last backup is old", s.lastBackup(),
			"One is due every "+span(s.Config.Backup.Every)+".", askServer)}
	}
	return nil
}

// lastBackup is empty for PostgreSQL, whose backups Assent knows nothing of.
func (s *shell) lastBackup() string {
	switch {
	case s.Config.DatabaseURL != "":
		return ""
	case s.Backups == nil:
		return "No backups are scheduled."
	}
	if last := s.Backups.Status().Last; !last.IsZero() {
		return "The last backup was made and checked " + s.ago(last) + "."
	}
	return "No backup has been made since the server started."
}

func (s *shell) certificateWarnings() []statement {
	if s.Certificate == nil {
		return nil
	}
	if problem := s.Certificate.Problem(); problem != nil {
		return []statement{say(bad, "The HTTPS certificate is not being renewed", sentence(problem.Error()),
			"Without it, browsers refuse your signup form and the links in your mails.", askServer)}
	}
	return nil
}
