from django.urls import path

from evalsite.campaigns.curves import views

urlpatterns = [path("<int:pk>/sweep/", views.sweep, name="sweep")]
