-- Runs, routes and items may now hold requests, signatures and proofs, which a version that knows only format 1 would
-- drop when it rewrote them. The tables are as they were.
SELECT 1;
