title: 'refactor(ledger): finish transactions in one place'
changed:
  ledger/transfer.go: |2
     package ledger

     import "database/sql"

    -func Transfer(tx *sql.Tx, from, to, cents int) error {
    -	defer tx.Rollback()
    -	for _, move := range [][2]int{{-cents, from}, {cents, to}} {
    -		if _, err := tx.Exec(adjust, move[0], move[1]); err != nil {
    -			return err
    -		}
    -	}
    -	return tx.Commit()
    +func Transfer(tx *sql.Tx, from, to, cents int) error {
    +	var err error
    +	defer func() {
    +		if err != nil {
    +			_ = tx.Rollback()
    +			return
    +		}
    +		err = tx.Commit()
    +	}()
    +	if _, err = tx.Exec(adjust, -cents, from); err != nil {
    +		return err
    +	}
    +	_, err = tx.Exec(adjust, cents, to)
    +	return err
     }

     const adjust = "UPDATE accounts SET cents = cents + $1 WHERE id = $2"
defects:
  - at: [tx.Commit(), var err error]
    why: The result is not named, so a failed commit is reported as success.
look_alikes:
  - at: [tx.Rollback()]
    why: The first error is the one worth returning.
