title: 'feat(jobs): let a job be paused'
changed:
  src/main/java/jobs/State.java: |2
     package jobs;

     public enum State {
         QUEUED,
         RUNNING,
    +    PAUSED,
         DONE,
         FAILED
     }
unchanged:
  src/main/java/jobs/JobRow.java: |
    package jobs;

    import java.sql.ResultSet;
    import java.sql.SQLException;

    record JobRow(long id, State state) {
        static JobRow read(ResultSet row) throws SQLException {
            return new JobRow(row.getLong("id"), State.values()[row.getInt("state")]);
        }
    }
defects:
  - at: [PAUSED]
    why: States are stored by ordinal, so stored DONE rows now read as PAUSED, and FAILED as DONE.
    revealed_by: src/main/java/jobs/JobRow.java
