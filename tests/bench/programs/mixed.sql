-- Inserts, indexes, joins, grouping and sorting, for SQLite.
PRAGMA temp_store = MEMORY;
CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT, region INTEGER);
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, amount INTEGER, note TEXT);

WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 20000)
INSERT INTO customers SELECT n, printf('customer %x', n * 7919 % 65521), n % 37 FROM numbers;

WITH RECURSIVE numbers(n, seed) AS (
  SELECT 1, 1 UNION ALL SELECT n + 1, seed * 48271 % 2147483647 FROM numbers WHERE n < 500000)
INSERT INTO orders SELECT n, seed % 20000 + 1, seed / 7 % 1000, hex(seed) FROM numbers;

CREATE INDEX by_customer ON orders(customer, amount);
CREATE INDEX by_note ON orders(note);
UPDATE orders SET amount = amount + 1 WHERE note LIKE '%3737%';

SELECT region, count(*), sum(amount), max(note)
FROM orders JOIN customers ON customers.id = customer GROUP BY region ORDER BY 3 DESC LIMIT 5;
SELECT sum(place * amount) FROM (
  SELECT amount, rank() OVER (PARTITION BY customer ORDER BY amount) AS place FROM orders);
SELECT count(DISTINCT substr(note, 5, 10)) FROM orders;
