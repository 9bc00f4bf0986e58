title: 'feat(customers): search by name and sort the results'
changed:
  crm/customers.py: |2
    +ORDERS = {"name": "name", "newest": "created DESC"}
    +
    +
     def by_id(db, customer_id):
         return db.execute("SELECT * FROM customers WHERE id = ?", (customer_id,)).fetchone()
    +
    +
    +def listing(db, request):
    +    order = ORDERS.get(request.args.get("sort"), "name")
    +    return db.execute(f"SELECT * FROM customers ORDER BY {order}").fetchall()
    +
    +
    +def search(db, request):
    +    name = request.args["name"]
    +    return db.execute(f"SELECT * FROM customers WHERE name LIKE '{name}%'").fetchall()
defects:
  - at: [LIKE]
    why: The request's name is put into the SQL as it is, which allows injection.
look_alikes:
  - at: [ORDER BY]
    why: The order comes from a fixed table.
