CREATE ROLE orders_owner NOLOGIN;
GRANT ALL ON DATABASE orders TO orders_owner;
GRANT ALL ON SCHEMA public TO orders_owner;
CREATE ROLE vault LOGIN CREATEROLE PASSWORD 'change-me';
GRANT orders_owner TO vault WITH ADMIN OPTION;
GRANT pg_signal_backend TO vault;
REVOKE CONNECT ON DATABASE postgres, template1 FROM PUBLIC;
