title: 'perf(orders): read order lines in batches'
changed:
  shop/orders.py: |2
     def order_lines(db, order_id):
         cursor = db.execute("SELECT sku, cents FROM lines WHERE order_id = ?", (order_id,))
    -    return cursor.fetchall()
    +    while batch := cursor.fetchmany(500):
    +        yield from batch
unchanged:
  shop/invoice.py: |
    from shop.orders import order_lines


    def invoice(db, order_id):
        lines = order_lines(db, order_id)
        rows = [f"{sku}: {cents}" for sku, cents in lines]
        return {"rows": rows, "total": sum(cents for _, cents in lines)}
defects:
  - at: [yield from, while batch]
    why: invoice iterates the result twice, so with a generator every total is 0.
    revealed_by: shop/invoice.py
