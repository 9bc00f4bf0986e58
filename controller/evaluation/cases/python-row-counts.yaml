title: 'feat(admin): count the rows of each table'
changed:
  admin/counts.py: |2
     TABLES = ("customers", "orders", "refunds")
    +
    +
    +def row_counts(db):
    +    return {
    +        table: db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
    +        for table in TABLES
    +    }
look_alikes:
  - at: [SELECT count]
    why: The names are constants, and a count always gives one row.
