import './frozen-fleets.test';
