title: 'feat(orders): let owners cancel open orders'
changed:
  src/main/java/shop/Order.java: |2
     package shop;

     record Order(Long ownerId, Status status) {
         enum Status { OPEN, SHIPPED }
    +
    +    boolean isOpen() {
    +        return status == Status.OPEN;
    +    }
    +
    +    boolean mayCancel(Long userId) {
    +        return isOpen() && ownerId == userId;
    +    }
     }
defects:
  - at: [ownerId == userId]
    why: Boxed values are compared by identity, so owners with an id over 127 cannot cancel.
look_alikes:
  - at: [status == Status]
    why: Enum constants are rightly compared with ==.
