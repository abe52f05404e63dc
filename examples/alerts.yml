# Alert rules for Prometheus, for a scrape job named "assent". docs/operations.md lists the metrics.
# Counters are per replica, so they are summed. Gauges come from the database, so every replica has the same.
groups:
  - name: assent
    rules:
      - alert: AssentDown
        expr: up{job="assent"} == 0 or absent(up{job="assent"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Assent cannot be scraped.
          description: See whether it runs, and whether the scraper's key is live and has the scope "metrics".

      - alert: AssentDatabaseAway
        expr: assent_database_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Assent cannot read its database, so signups and opt-outs get a 503.
          description: Run "assent doctor".

      - alert: AssentRestorePending
        expr: max(assent_restore_pending) == 1
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: The database has been restored, and nothing is sent until that is finished.
          description: Run "assent restore finish".

      - alert: AssentMailStuck
        expr: max(assent_outbox_oldest_job_age_seconds{kind="mail",state=~"ready|batched"}) > 300 or max(assent_mail_paused) == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Confirmation mail is not going out.
          description: '"assent outbox list" shows what the provider says.'

      # An import's backlog takes hours, so no rule looks at the age of its jobs.
      - alert: AssentOptOutsStuck
        expr: >-
          max(assent_outbox_oldest_job_age_seconds{kind=~"sync-opt-out|erase-contact|listmonk-opt-out|listmonk-erase",state="ready"}) > 900
          or max(assent_outbox_jobs{kind=~"sync-opt-out|sync-imported-opt-out|erase-contact|listmonk-opt-out|listmonk-erase",state="dead"}) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: An opt-out or an erasure has not reached Resend or listmonk.
          description: Send no broadcast until it has. "assent outbox list" shows why.

      - alert: AssentSyncFailing
        expr: sum(increase(assent_sync_failures_total[10m])) > 0
        for: 20m
        labels: { severity: warning }
        annotations:
          summary: The sync with Resend or listmonk keeps failing.
          description: Run "assent doctor".

      - alert: AssentDeadJobs
        expr: max by (kind) (assent_outbox_jobs{kind!="sync-unclear",kind!="mail",kind!="welcome",state="dead"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Jobs of kind {{ $labels.kind }} wait for you.
          description: Fix what "assent outbox list --state dead" shows, then retry or discard them.

      # A mistyped address stays listed too, so this fires for what is new, and ends by itself.
      - alert: AssentMailGivenUp
        expr: max by (kind) (delta(assent_outbox_jobs{kind=~"mail|welcome",state="dead"}[1h])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Mail of kind {{ $labels.kind }} was given up in the last hour.
          description: Fix what "assent outbox list --state dead" shows, then retry or discard it.

      - alert: AssentImportedReadersUnclear
        expr: max(assent_outbox_jobs{kind="sync-unclear",state="dead"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Imported readers get no broadcasts until you decide, since they may have left the topic at Resend.
          description: If the file shows everyone who has left it, import it again with --join-topic. A retry changes nothing. See docs/resend.md.

      - alert: AssentWebhooksBehind
        expr: max(assent_outbox_oldest_job_age_seconds{kind="webhook",state="ready"}) > 3600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: One of your endpoints has not taken an event for an hour.
          description: '"assent outbox list --kind webhook" shows what it answers.'

      - alert: AssentSurgeHold
        expr: max(assent_surge_holding) == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Public signups are past the hour's allowance, and their mail is held.
          description: Readers who wait on the page get their mail. The rest goes only while a sample of it is confirmed, and is dropped after a day. If you know that it is real, see "assent outbox release --help".

      - alert: AssentDeliveryFailures
        expr: >-
          sum(increase(assent_mail_delivery_failures_total[1h])) >= 5
          and sum(increase(assent_mail_delivery_failures_total[1h])) > 0.04 * sum(increase(assent_mail_accepted_total[1h]))
        labels: { severity: warning }
        annotations:
          summary: More than 4% of mail fails or bounces.
          description: Providers suspend senders for this. Look for bots, and at the sending domain's records.

      - alert: AssentComplaints
        expr: sum(increase(assent_complaints_total[1d])) >= 3
        labels: { severity: warning }
        annotations:
          summary: Several people have reported mail as spam in a day.
          description: Look for bots that enter other people's addresses, and consider challenge = "always".

      - alert: AssentFewConfirm
        expr: >-
          sum by (flow) (increase(assent_mail_accepted_total[6h])) >= 50
          and sum by (flow) (increase(assent_confirmations_total[6h])) < 0.2 * sum by (flow) (increase(assent_mail_accepted_total[6h]))
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Fewer than one {{ $labels.flow }} mail in five is confirmed.
          description: If few confirm pages are shown too, the mail lands in spam or goes to a bot's victims. If many are, people stop at the button.

      - alert: AssentServerErrors
        expr: >-
          sum(rate(assent_http_request_duration_seconds_count{status="5xx"}[5m]))
          > 0.01 * sum(rate(assent_http_request_duration_seconds_count[5m]))
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: More than 1% of requests fail.
          description: The log has each cause, under the request's ID.
