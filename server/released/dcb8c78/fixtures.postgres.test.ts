import './fixtures.test';
