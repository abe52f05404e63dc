-- +goose Up
-- What led to an attempt. Earlier rows do not show whether they were a resend or a renewal, so those stay signups.
ALTER TABLE attempts ADD COLUMN origin TEXT NOT NULL DEFAULT 'signup';
UPDATE attempts SET origin = CASE flow WHEN 'verification' THEN 'app' ELSE 'reissue' END
WHERE flow = 'verification' OR requested_at <> created_at;
