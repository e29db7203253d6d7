import './activity-fleet.test';
